"""The one place of decision. Pure: the time, the policy and the schemas are passed in."""
