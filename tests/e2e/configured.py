"""A daemon whose file of settings can be edited and reloaded."""

from harness import Daemon, run_daemon


class Configured(Daemon):
    def __init__(self, folder, settings, *flags, **popen):
        self.config = folder / "learnd.conf"
        self.config.write_text(settings)
        super().__init__(folder, "--config", self.config, *flags, **popen)

    def try_reload(self, settings=None):
        """Returns the exit status of learnd --reload."""
        if settings is not None:
            self.config.write_text(settings)
        return run_daemon("--reload", str(self.process.pid)).returncode

    def reload(self, settings=None):
        assert self.try_reload(settings) == 0, self.log()
