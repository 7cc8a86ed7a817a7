"""What a session may send where."""

from collections.abc import Callable, Sequence
from typing import Any

from workbench.errors import ServiceError
from workbench.evidence.run import counted
from workbench.models.chat import Chat, Message, Reply

_URLS_LISTED = 8
_URL_CHARACTERS = 300


def about_made_up(urls: Sequence[str]) -> str:
    listed = [url[:_URL_CHARACTERS] + "…" * (len(url) > _URL_CHARACTERS) for url in urls[:_URLS_LISTED]]
    if rest := urls[_URLS_LISTED:]:
        hosts = list(dict.fromkeys(url.split("/")[2] for url in rest))
        listed.append(f"… and {len(rest):,} more, on {', '.join(hosts[:20])}{' and other hosts' * (len(hosts) > 20)}")
    return (
        f"This session holds private text, and the pipeline wants to fetch {counted(len(urls), 'URL')} "
        "that it made up itself. A URL can carry text away.\n\n" + "\n".join(listed)
    )


class SessionChat(Chat):
    """Every prompt of a session passes here, so none reaches a hosted model once it holds text for local ones only."""

    def __init__(self, chat: Chat, local_models_only: Callable[[], bool]) -> None:
        super().__init__(chat.endpoint)
        self._chat, self._local_models_only = chat, local_models_only

    async def complete(self, messages: Sequence[Message], **options: Any) -> Reply:
        if not self.endpoint.is_local and self._local_models_only():
            raise ServiceError(
                f"This session has read a collection that is for local models only, so nothing is sent to "
                f"{self.endpoint.address}. Choose a model on this machine in Settings, or start a new session.",
                total=True,
            )
        return await self._chat.complete(messages, **options)
