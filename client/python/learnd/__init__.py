"""A client for learnd, the online-learning daemon.

    with learnd.Client() as client:
        pump = client.model("pump", task="regress")
        pump.learn_one({"rpm": 900, "valve": "open"}, 3.2)
        print(pump.predict_one({"rpm": 950, "valve": "open"}))
"""

from .client import Client
from .errors import Error, Refusal, Refused
from .events import Subscription
from .model import Model, Pipeline

__all__ = ["Client", "Error", "Model", "Pipeline", "Refusal", "Refused", "Subscription"]
