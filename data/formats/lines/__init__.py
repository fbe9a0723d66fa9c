"""Line-structured text: chat logs, transcripts, and whatever `--line-pattern` describes."""
