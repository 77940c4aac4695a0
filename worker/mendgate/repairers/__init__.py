"""Repairers make one attempt, append it to the failure, and leave every decision to the gate."""
