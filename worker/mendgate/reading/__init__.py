"""Say what a text or a provider's response can mean. Nothing here trusts or decides."""
