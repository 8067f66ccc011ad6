"""Predicts severity from weekly weather, the season and scouting records."""
