# stdout: "linux Linux x86_64 3.13\n"
import asyncio
import platform
import sys
import sysconfig
import uuid

asyncio.run(asyncio.sleep(0))
uuid.uuid1()
print(sys.platform, platform.system(), platform.machine(), sysconfig.get_config_var("VERSION"))
