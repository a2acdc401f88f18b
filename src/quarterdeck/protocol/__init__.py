"""Typed commands and events, their framing, and the clients that speak them."""
