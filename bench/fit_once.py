"""The peer of the speed benchmark: import pandas and LightGBM, read a table and fit it once."""

import sys

import lightgbm
import pandas as pd

table = pd.read_csv(sys.argv[1])
target = table.pop("target")
for name in table.select_dtypes(exclude="number"):
    table[name] = table[name].astype("category")
lightgbm.LGBMRegressor(verbosity=-1).fit(table, target)
