"""What people read: exports, traces and replays."""
