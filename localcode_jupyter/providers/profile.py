"""What a served model takes: what its service says, corrected by what it then refuses."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from localcode_jupyter.conversation import AssistantMessage, Image, Message, Request
from localcode_jupyter.providers.faults import Fault
from localcode_jupyter.providers.history import without_images

ALL_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

_NEAREST_EFFORTS = {
    "none": ("none", "minimal", "low"),
    "low": ("low", "minimal"),
    "medium": ("medium", "high"),
    "high": ("high", "xhigh"),
    "max": ("max", "high", "xhigh"),
}
_STALE_REASONING = r"bound to a different|invalid_encrypted_content|invalid.{0,4}signature"
_BAD_EFFORT = r"effort|not support (thinking|reasoning)"
_BLIND = r"multimodal|\bvision|support image|image (input|content)s? (is|are) not supported"


@dataclass
class Profile:
    name: str
    context_window: int | None = None
    max_output: int = 32_768
    calls_tools: bool = True
    sees_images: bool = True
    efforts: set[str] = field(default_factory=lambda: set(ALL_EFFORTS))
    unsupported: set[str] = field(default_factory=set)
    """Optional parts of a request that it does not take."""
    _stale_replies: list[AssistantMessage] = field(default_factory=list)
    _refused_images: set[Image] = field(default_factory=set)

    def nearest_effort(self, wanted: str) -> str | None:
        """None where the model takes no level near it."""
        return next((level for level in _NEAREST_EFFORTS[wanted] if level in self.efforts), None)

    def fit(self, request: Request) -> Request:
        """The request, less the images and signed reasoning that would be refused."""
        return replace(request, messages=[self._fit(message) for message in request.messages])

    def learn(self, fault: Fault, request: Request, effort: str | None, optional: Iterable[str]) -> bool:
        """Note what the refusal says that the model cannot take, and say whether that was news."""
        if fault.status not in (400, 404, 422, 500):
            return False
        if named := set(filter(fault.mentions, optional)) - self.unsupported:
            self.unsupported |= named
            return True
        sent = self.fit(request).messages
        if fault.mentions(_STALE_REASONING):
            signed = [message for message in sent if message.role == "assistant" and message.state]
            self._stale_replies += signed
            return bool(signed)
        if fault.mentions(_BAD_EFFORT) and effort:
            self.efforts.discard(effort)
            return True
        images = {image for message in sent if message.role != "assistant" for image in message.images}
        if fault.mentions(f"image|{_BLIND}") and images:
            # One bad image would otherwise fail every later request of its thread.
            self._refused_images |= images
            self.sees_images = not fault.mentions(_BLIND)
            return True
        return False

    def _fit(self, message: Message) -> Message:
        if isinstance(message, AssistantMessage):
            return replace(message, state=None) if message in self._stale_replies else message
        takes_them = self.sees_images and self._refused_images.isdisjoint(message.images)
        return message if takes_them else without_images(message)
