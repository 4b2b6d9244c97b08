"""What a caption, a paragraph or a report states, denies and doubts."""
