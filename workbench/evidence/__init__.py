"""What a run found and why it can be believed: sources, records, steps, fates and checks. No I/O."""
