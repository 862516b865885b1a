"""Student ids that are safe as a folder name, in a URL and unescaped in HTML."""

import hashlib
import re
import unicodedata


def safe_id(raw: str) -> str:
    """`raw` itself if it is safe. Windows drops a trailing dot, so that is not."""
    return raw if re.fullmatch(r"(?!\.)[A-Za-z0-9._@-]{1,100}(?<!\.)", raw) else hashed_id(raw)


def hashed_id(raw: str) -> str:
    """What is readable of `raw`, then a digest that keeps José and Jose apart."""
    letters = unicodedata.normalize("NFKD", raw).encode("ascii", "ignore").decode()
    readable = re.sub(r"[^A-Za-z0-9._@-]+", "_", letters).strip("._")[:80] or "student"
    return f"{readable}-{hashlib.sha256(raw.encode(errors='surrogatepass')).hexdigest()[:10]}"
