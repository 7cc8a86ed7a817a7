"""What a hosted model's reply costs, from a table of list prices that comes with the app."""


def dollars_for(url: str, model: str, tokens_in: int, tokens_out: int) -> float:
    """0 for a model or an endpoint that the table lacks."""
    import genai_prices

    usage = genai_prices.Usage(input_tokens=tokens_in, output_tokens=tokens_out)
    try:
        return float(genai_prices.calc_price(usage, model, provider_api_url=url).total_price)
    except (LookupError, ValueError):
        return 0.0
