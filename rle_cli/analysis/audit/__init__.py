"""What a model leans on across a set: suspects from the explanations, then interventions that test them."""
