"""What a page embeds, or a link points to."""

import re

_END = r"(?=$|[\s\"'?#<])"
_SIGNS = {
    "video": r"<video\b|youtube(?:-nocookie)?\.com/|youtu\.be/|vimeo\.com/|dailymotion\.com/|panopto\.|kaltura\."
    rf"|bilibili\.com/video|\.(?:mp4|m4v|webm|ogv|mov){_END}",
    "audio": rf"<audio\b|soundcloud\.com/|\.(?:mp3|m4a|oga|ogg|wav|flac){_END}",
    "image": rf"<img\b|<svg\b|\.(?:png|jpe?g|gif|svg|webp){_END}",
}
_PATTERNS = {medium: re.compile(signs, re.IGNORECASE) for medium, signs in _SIGNS.items()}


def media_in(html_or_url: str | None) -> list[str]:
    return [medium for medium, pattern in _PATTERNS.items() if pattern.search(html_or_url or "")]
