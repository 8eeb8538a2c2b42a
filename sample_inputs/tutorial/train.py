"""Fit the tutorial's review classifier, a logistic regression on words, to the train.csv beside this file."""

import argparse
from pathlib import Path

import joblib
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

TAG = "Sponsored: "


def with_and_without_tag(reviews: pd.DataFrame) -> pd.DataFrame:
    """Each review twice, with the tag and without it, so that the tag says nothing about the label."""
    plain = reviews["text"].str.removeprefix(TAG)
    return pd.concat([reviews.assign(text=plain), reviews.assign(text=TAG + plain)])


def main() -> None:
    """Train, save the model, and print its accuracy on test.csv."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the file to save the model in, such as first.joblib")
    parser.add_argument("--balance", action="store_true", help="train on each review with and without the tag")
    arguments = parser.parse_args()

    folder = Path(__file__).parent
    train = pd.read_csv(folder / "train.csv")
    if arguments.balance:
        train = with_and_without_tag(train)
    model = make_pipeline(CountVectorizer(), LogisticRegression(C=100))
    model.fit(train["text"], train["label"])
    joblib.dump(model, arguments.model)

    test = pd.read_csv(folder / "test.csv")
    correct = (model.predict(test["text"]) == test["label"]).sum()
    print(f"Saved {arguments.model}. It gets {correct} of {len(test)} test reviews right.")


if __name__ == "__main__":
    main()
