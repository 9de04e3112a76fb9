// The runtime calls only a `main` that returns an int and has zero or two parameters. The compiler
// adapts this call to any other signature.
int __gb_main(int, char **, char **) __asm__("main");
int __gb_call_main(int, char **) __asm__("__main_argc_argv");

__attribute__((weak)) int __gb_call_main(int __count, char **__arguments) {
  return __gb_main(__count, __arguments, __arguments + __count);
}
