"""What Surefoot raises."""


class Error(RuntimeError):
    """Any failure: a bad setting, a choice of device that cannot be met, or a damaged install."""


class InputError(Error, ValueError):
    """An argument or a file that the science modules cannot use."""


class KernelError(Error):
    """OpenCL C that does not compile, or that did what no device allows."""


class DeviceError(Error):
    """A device failed, hung or gave a wrong result, and no other could take over."""
