"""What the engines are given. The drafting was tuned on other code than these cells."""

import pydoc_data.topics

REWRITES = [
    (
        "Rename the variable `trips` to `rides`. Reply with the whole cell.",
        """trips = pd.read_parquet("data/trips.parquet", columns=["pickup", "dropoff", "zone", "fare", "tip"])
trips = trips[(trips["fare"] > 0) & (trips["dropoff"] > trips["pickup"])]
trips["minutes"] = (trips["dropoff"] - trips["pickup"]).dt.total_seconds() / 60
by_zone = (
    trips.groupby("zone")
    .agg(count=("fare", "size"), median_fare=("fare", "median"), mean_minutes=("minutes", "mean"))
    .sort_values("count", ascending=False)
    .head(15)
)
fig, ax = plt.subplots(figsize=(9, 5))
ax.barh(by_zone.index, by_zone["median_fare"], color="steelblue")
ax.set_xlabel("Median fare in dollars")
ax.set_title("The fifteen busiest pickup zones")
fig.tight_layout()""",
    ),
    (
        "Use 10 folds instead of 5. Reply with the whole cell.",
        """numeric = ["age", "income", "tenure_months", "support_calls"]
categorical = ["plan", "region", "payment_method"]
prepare = ColumnTransformer(
    [
        ("numbers", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numeric),
        ("labels", OneHotEncoder(handle_unknown="ignore"), categorical),
    ]
)
model = make_pipeline(prepare, LogisticRegression(max_iter=2000, class_weight="balanced"))
folds = StratifiedKFold(n_splits=5, shuffle=True, random_state=7)
features = customers[numeric + categorical]
scores = cross_validate(model, features, customers["churned"], cv=folds, scoring="roc_auc")
print(f"AUC: {scores['test_score'].mean():.3f} +/- {scores['test_score'].std():.3f}")""",
    ),
    (
        "Add a one-line docstring to the function. Reply with the whole cell.",
        """def summarise_sensor(readings, window="15min", threshold=3.0):
    series = readings.set_index("timestamp")["celsius"].sort_index()
    smoothed = series.rolling(window, min_periods=4).median()
    residual = series - smoothed
    spikes = residual.abs() > threshold * residual.std()
    daily = series[~spikes].resample("D").agg(["min", "mean", "max"])
    daily["spikes"] = spikes.resample("D").sum()
    daily["coverage"] = series.resample("D").count() / (24 * 60)
    if daily["coverage"].min() < 0.8:
        warnings.warn("Some days have too few readings to be trusted")
    return daily.round(2)""",
    ),
]
FREE_TEXTS = [
    "Explain to a new analyst why the median can be a better summary than the mean. Use no code.",
    "Write a short story about a lighthouse keeper who finds a map.",
    "Describe how you would plan a survey of commuters in a mid-sized town.",
]
WORK = [
    "How many orders are there?",
    "What is the total amount?",
    "What is the mean amount for each region?",
    "Add a column `net` to orders that is the amount less the fee.",
    "Which region has the highest total net?",
    "How many orders have an amount over 50?",
    "What is the largest fee?",
    "Show the three orders with the largest amount.",
    "What share of all orders is in the north region?",
    "What is the median net?",
]
ORDERS = """
import numpy as np, pandas as pd
chance = np.random.default_rng(0)
orders = pd.DataFrame({"region": chance.choice(["north", "south", "east"], 500)})
orders = orders.assign(amount=chance.uniform(5, 100, 500).round(2), fee=chance.uniform(0, 4, 500).round(2))
del chance
"""


def reference_text(characters: int, part: int = 0) -> str:
    """A stretch of Python's own manual. Different parts begin differently, so none is read already."""
    topics = pydoc_data.topics.topics
    words = " ".join(" ".join(topics[name] for name in ("types", "execmodel", "specialnames")).split())
    return f"{part}. {words[part * 4000 :][:characters]}"
