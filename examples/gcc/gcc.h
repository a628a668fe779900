/* GCC's headers, in the order that they need, and a pass that calls a function. They are C++. */

#include "gcc-plugin.h"

#include "context.h"
#include "diagnostic-core.h"
#include "plugin-version.h"
#include "tree.h"

#include "basic-block.h"
#include "gimple.h"
#include "gimple-iterator.h"
#include "tree-pass.h"

struct calling_pass : gimple_opt_pass {
    void (*visit)();

    calling_pass(const char *name, void (*visit)())
        : gimple_opt_pass({GIMPLE_PASS, name, OPTGROUP_NONE, TV_NONE, PROP_cfg, 0, 0, 0, 0}, g), visit(visit) {}

    unsigned int execute(function *) override {
        visit();
        return 0;
    }
};
