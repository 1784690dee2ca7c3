"""How each student divides their time and clicks: the inputs of the style models."""
