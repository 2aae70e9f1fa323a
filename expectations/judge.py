from forwardcheck.expectations.checker import Checker as Judge

__all__ = ["Judge"]
