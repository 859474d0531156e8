#include "study/peak.h"

#include <math.h>

#include "kernel/work/probes.h"
#include "views/report.h"

static ResourceMask units_of(const Machine *machine, int resource)
{
    ResourceMask members = machine->resources[resource].members;
    return members ? members : (ResourceMask)1 << resource;
}

/* The cycles of an iteration if only ports and the dispatch width counted. A set of ports must do
 * all the work that can go nowhere else. */
static double port_bound(const Machine *machine, const Kernel *kernel)
{
    double cycles[MAX_RESOURCES] = {0}, uops = 0;
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        if (instruction->has_no_port)
            return NAN;
        uops += instruction->uops;
        for (int u = 0; u < instruction->use_count; u++)
            cycles[instruction->uses[u].resource] += instruction->uses[u].cycles;
    }
    double bound = uops / machine->sizes[SIZE_DISPATCH_WIDTH];
    for (int set = 0; set < MAX_RESOURCES; set++) {
        double confined = 0;
        for (int r = 0; cycles[set] > 0 && r < MAX_RESOURCES; r++)
            if (cycles[r] > 0 && !(units_of(machine, r) & ~units_of(machine, set)))
                confined += cycles[r];
        bound = fmax(bound, confined / MAX(machine->resources[set].units, 1));
    }
    return bound;
}

static double peak_for(Target *target, const Study *study, int number_bytes)
{
    g_autoptr(GPtrArray) probes = lower_flop_probes(target, number_bytes);
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
    g_array_append_vals(settings, study->settings, study->setting_count);
    double peak = NAN;
    for (guint i = 0; i < probes->len; i++) {
        const Kernel *probe = probes->pdata[i];
        g_auto(Scenario) scenario = scenario_of(study->stock, probe, settings, 1, true);
        peak = fmax(peak, probe->workload.flops / port_bound(scenario.machine, scenario.kernel));
    }
    return peak;
}

double *find_peak_flops(Target *target, const Sweep *sweep)
{
    double by_size[sizeof(double) + 1] = {NAN};
    double *peaks = g_new(double, sweep->kernel_count);
    for (int k = 0; k < sweep->kernel_count; k++) {
        int size = sweep->kernels[k]->workload.flop_bytes;
        if (by_size[size] == 0)
            by_size[size] = peak_for(target, sweep->study, size);
        peaks[k] = by_size[size];
    }
    return peaks;
}
