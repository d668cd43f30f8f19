from localcode_jupyter.events import Answer


class RecordingUser:
    """Gives the answers that it was made with, then behaves like a headless run."""

    def __init__(self, *answers):
        self.answers = [Answer(answer) if isinstance(answer, str) else answer for answer in answers]
        self.events = []
        self.questions = []

    def show(self, event):
        self.events.append(event)

    def ask(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if self.answers else None

    def shown(self, kind):
        return [event for event in self.events if isinstance(event, kind)]
