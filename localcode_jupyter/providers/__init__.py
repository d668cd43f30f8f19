"""One wire format a file: a conversation goes in, events come out."""
