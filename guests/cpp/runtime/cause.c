// Writes the records of the cause device.
#include "cause.h"

#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>

#include "syscall.h"

void __gb_report_cause(char code, const char *feature) {
  struct iovec parts[] = {{&code, 1}, {(void *)feature, strlen(feature)}, {"\n", 1}};
  long device = __sys_open("/dev/gradebox/cause", O_WRONLY);
  __syscall(SYS_writev, device, parts, 3);
  __syscall(SYS_close, device);
}
