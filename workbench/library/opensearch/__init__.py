"""Collections that live in OpenSearch."""
