"""What a model of speakers does beyond classifying: strangers, claims and enrolment."""
