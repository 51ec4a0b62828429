/* Configures the tool after rocprofiler-register was loaded locally, as by a Python import. With
 * -DREGISTER it is that library. */
#ifdef REGISTER
int rocprofiler_register_invoke_all_registrations(void) {
  return 0;
}
#else
#include <assert.h>
#include <att_launch.h>
#include <dlfcn.h>

static void* as_the_sdk_looks_for_it(void) {
  return dlsym(dlopen(NULL, RTLD_LAZY), "rocprofiler_register_invoke_all_registrations");
}

int main(void) {
  assert(dlopen("./librocprofiler-register.so", RTLD_LAZY | RTLD_LOCAL) && !as_the_sdk_looks_for_it());
  assert(att_configure() == ATT_OK && as_the_sdk_looks_for_it());
  return 0;
}
#endif
