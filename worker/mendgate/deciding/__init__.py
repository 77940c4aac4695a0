"""Run the gates, and whatever else runs a user's schema, in this process or under a deadline.

The deadline needs a child process, which can be ended at any moment: no list of slow inputs is
complete, and neither a thread nor native code can be interrupted.
"""
