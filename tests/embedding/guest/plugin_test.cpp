// This program does not link Tenon: only its plug-in does.
#include <dlfcn.h>

#include <catch2/catch_test_macros.hpp>

TEST_CASE("a plug-in that uses Tenon is loaded and unloaded over and over") {
  for (int size = 200; size < 230; ++size) {
    void* plugin = dlopen(TENON_PLUGIN, RTLD_NOW | RTLD_LOCAL);
    INFO((plugin ? "" : dlerror()));
    REQUIRE(plugin);
    CHECK(reinterpret_cast<int (*)(int)>(dlsym(plugin, "plugin_work"))(size) == size);
    REQUIRE(dlclose(plugin) == 0);
    REQUIRE(!dlopen(TENON_PLUGIN, RTLD_NOW | RTLD_NOLOAD));
  }
}
