"""A leaf model's classes as a grower calls them."""

_EVERYDAY = {
    "aculus olearius": "olive bud mite",
    "leaf mold": "leaf mould",
    "frog eye leaf spot": "frog-eye leaf spot",
}


def everyday_name(label: str) -> str:
    name = " ".join(label.replace("_", " ").split())
    return _EVERYDAY.get(name.lower(), name)
