"""Answers to the capstone as students might write them: a body, and what it should be told."""

RIGHT = ()
FIT = "X, y = train.drop(columns='mpg'), train['mpg']\n"
LABELS = "\nplt.xlabel('fitted'); plt.ylabel('error')"
SEARCH = "search = GridSearchCV(Ridge(), {'alpha': lams}, cv=5%s).fit(X_train, y_train)\n"
REPORT = "return search.best_params_['alpha'], abs(search.predict(X_test) - y_test).mean()"
ENCODE = "return OneHotEncoder(%s).fit(train.to_frame()).transform(new.to_frame())"

IMPORTS = """
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder
"""

BODIES = {
    "split_target": {
        "t = table[table[target].notna()].reset_index(drop=True)\n"
        "return t.drop(target, axis=1), t[target]": RIGHT,
        "t = table.dropna(subset=target)\n"
        "return [t[t.columns.difference([target])[::-1]], t[target].rename('y')]": RIGHT,
        "return table.dropna(subset=target).drop(columns=target), table[target]": (
            "rows-dropped-from-x-only",
        ),
        "t = table.dropna().reset_index(drop=True)\nreturn t.drop(columns=target), t[target]": (
            "every-gap-dropped",
        ),
        "table.dropna(subset=target, inplace=True)\n"
        "return table.drop(columns=target), table[target]": ("argument-changed",),
    },
    "fill_gaps": {
        "return pd.DataFrame({c: new[c].fillna(train[c].median()) for c in sorted(new)})": RIGHT,
        "imputer = SimpleImputer(strategy='median').set_output(transform='pandas')\n"
        "return imputer.fit(train).transform(new)": RIGHT,
        "return new.fillna(new.median())": ("leak-own-medians",),
        "return pd.DataFrame(SimpleImputer().fit(train).transform(new), columns=new.columns)": (
            "mean-for-median",
        ),
    },
    "one_hot": {
        ENCODE % "handle_unknown='ignore', sparse_output=False": RIGHT,
        "return pd.get_dummies(new).reindex(columns=np.unique(train), fill_value=False)": RIGHT,
        "return np.column_stack([new == each for each in sorted(train.unique())])": RIGHT,
        "return pd.get_dummies(new).to_numpy()": ("categories-from-new",),
        "return pd.get_dummies(pd.concat([train, new])).values[len(train):]": (
            "unseen-category-added",
        ),
        ENCODE % "sparse_output=False": ("unseen-category-refused",),
    },
    "plot_residuals": {
        "plt.plot(y_hat, y - y_hat, '.'); plt.plot(y_hat, 0 * y_hat, 'k--')" + LABELS: RIGHT,
        "fig, ax = plt.subplots(); ax.scatter(y_hat, y - y_hat, c=y); ax.grid()\n"
        "ax.hlines(0, min(y_hat), max(y_hat)); ax.set(xlabel='a', ylabel='b'); plt.show()": RIGHT,
        "pd.DataFrame({'p': y_hat, 'r': y - y_hat}).plot.scatter('p', 'r').axhline()": RIGHT,
        "pd.Series(y - y_hat, y_hat).plot(style='o'); plt.axline((0, 0), slope=0)" + LABELS: RIGHT,
        "plt.scatter(y_hat, y - y_hat); plt.axhline(0)": ("label-missing",),
        "plt.scatter(y_hat, y - y_hat)" + LABELS: ("no-zero-line",),
        "plt.plot(y_hat, y - y_hat); plt.axhline(0)" + LABELS: ("points-joined",),
        "plt.scatter(y, y - y_hat); plt.axhline(0)" + LABELS: ("against-target",),
    },
    "tune_and_test": {
        SEARCH % "" + REPORT: ("tuned-by-r2",),
        "fits = [Ridge(lam).fit(X_train, y_train) for lam in lams]\n"
        "errors = [abs(fit.predict(X_test) - y_test).mean() for fit in fits]\n"
        "return lams[np.argmin(errors)], min(errors)": ("tuned-on-test-rows",),
    },
    "predict_mpg": {
        FIT + "return np.exp(lesson_pipeline(Ridge()).fit(X, np.log(y)).predict(new))": RIGHT,
        FIT + "forest = lesson_pipeline(RandomForestRegressor(30, random_state=0))\n"
        "return pd.Series(forest.fit(X, y).predict(new))": RIGHT,
        FIT + "return lesson_pipeline(Ridge()).fit(X, np.log(y)).predict(new)": (
            "logarithm-not-undone",
        ),
    },
}

CENTRED = """
class RidgeRegressor(BaseEstimator):
    def __init__(self, lam=1.0):
        self.lam = lam

    def fit(self, X, y):
        Z = X - X.mean(axis=0)
        self.coef_ = np.linalg.inv(Z.T @ Z + self.lam * np.eye(Z.shape[1])) @ (Z.T @ y)
        self.intercept_ = y.mean() - X.mean(axis=0) @ self.coef_
        return self

    def predict(self, X):
        return X @ self.coef_ + self.intercept_
"""
CLASSES = {
    CENTRED: RIGHT,
    CENTRED.replace("        return self\n", ""): ("self-not-returned",),
    CENTRED.replace(" + self.intercept_", ""): ("intercept-forgotten",),
    CENTRED.replace("Z = X", "Ridge().fit(X, y); Z = X"): ("uses-sklearn.linear_model",),
}
