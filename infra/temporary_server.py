"""A Prefect server as a process that ends with its parent: python -m sentopic.infra.temporary_server SOCKET_FD"""

import gc
import socket
import sys
import threading


def main() -> None:
    gc.set_threshold(100_000)  # collections would take a third of the start-up
    import uvicorn
    from prefect.server.api.server import create_app

    server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True, final=True), log_level="error", lifespan="on"))

    def stop_with_parent() -> None:
        sys.stdin.read()  # returns when the parent's end of the pipe closes, however the parent ends
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run([socket.socket(fileno=int(sys.argv[1]))])


if __name__ == "__main__":
    main()
