"""Do referees and gates match a vote with fewer classifiers? (Kilic and Alpaydin, 2011)"""
