"""The quick script that the scripted model gives for every node, with another ALPHA each time."""

import pandas as pd
from sklearn.linear_model import Ridge

ALPHA = 1.0

train = pd.read_csv("input/train.csv")
test = pd.read_csv("input/test.csv")
features = ["x1", "x2", "x3"]
model = Ridge(alpha=ALPHA).fit(train[features], train["y"])
test.assign(y=model.predict(test[features]))[["id", "y"]].to_csv("submission.csv", index=False)
print("RMSE:", ((model.predict(train[features]) - train["y"]) ** 2).mean() ** 0.5)
