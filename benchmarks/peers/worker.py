"""The worker behind `call_peer`: runs each requested function, and responds with its time and result."""

import os
import pickle
import pkgutil
import sys
import time
import traceback


def serve_requests(requests, responses):
    while requests.peek(1):
        name, arguments = pickle.load(requests)
        try:
            function = pkgutil.resolve_name(f"{__package__}.{name.replace('.', ':')}")
            start = time.perf_counter()
            result = function(*arguments)
            response = pickle.dumps((time.perf_counter() - start, result, None))
        except Exception:
            response = pickle.dumps((None, None, traceback.format_exc()))
        responses.write(response)
        responses.flush()


if __name__ == "__main__":
    # Redirect the peers' standard output to standard error, so that it cannot corrupt the responses.
    with os.fdopen(os.dup(1), "wb") as channel:
        os.dup2(2, 1)
        serve_requests(sys.stdin.buffer, channel)
