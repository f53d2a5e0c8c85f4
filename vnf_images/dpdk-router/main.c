/* A router on DPDK, which can also filter, translate and shape. One thread polls every port. */
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <rte_cycles.h>
#include <rte_eal.h>

#include "flows.h"

#define TICKS_PER_SECOND 10

static const char usage[] =
	"usage: vcpe-router EAL_OPTION... -- --config FILE --counters FILE [--idle HOW]\n"
	"  --config FILE    ports, routes and functions\n"
	"  --counters FILE  written once the router forwards, on SIGUSR1 and at exit\n"
	"  --idle HOW       spin (the default), nap for microseconds, block until a port interrupts,\n"
	"                   or doze: nap, and block once no frame has come for 100 ms\n";

struct options {
	const char *config;
	const char *counters;
	enum idle idle;
};

static volatile sig_atomic_t stopping, counters_wanted;

static void
on_signal(int number)
{
	if (number == SIGUSR1)
		counters_wanted = 1;
	else
		stopping = 1;
}

static bool
parse_idle(enum idle *idle, const char *name)
{
	static const char *const names[] = {
		[IDLE_SPIN] = "spin", [IDLE_NAP] = "nap", [IDLE_DOZE] = "doze", [IDLE_BLOCK] = "block"
	};

	for (*idle = 0; *idle < RTE_DIM(names); (*idle)++)
		if (strcmp(name, names[*idle]) == 0)
			return true;
	return false;
}

static bool
parse_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "counters", required_argument, NULL, 'n' },
		{ "idle", required_argument, NULL, 'i' },
		{ NULL, 0, NULL, 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 'c')
			options->config = optarg;
		else if (option == 'n')
			options->counters = optarg;
		else if (option != 'i' || !parse_idle(&options->idle, optarg))
			return false;
	}
	return optind == argc && options->config != NULL && options->counters != NULL;
}

static void
run(struct router *router, const struct options *options)
{
	uint64_t tick_at = 0;

	while (!stopping) {
		uint64_t now = rte_get_timer_cycles();

		if (unlikely(now >= tick_at)) {
			tick_at = now + router->hz / TICKS_PER_SECOND;
			neighbours_tick(router, now);
			icmp_tick(router);
		}
		if (unlikely(counters_wanted)) {
			counters_wanted = 0;
			/* A full disk is no reason to stop forwarding; the cause is in the log. */
			(void)counters_save(router, options->counters);
		}

		bool sweeping = router->flows != NULL && flows_advance(router, now);

		if (ports_poll(router) == 0 && !sweeping)
			idle_wait(router);
	}
}

int
main(int argc, char **argv)
{
	static struct router router;
	struct options options = { 0 };
	int eal_arguments = rte_eal_init(argc, argv);

	if (eal_arguments < 0)
		rte_exit(EXIT_FAILURE, "cannot start DPDK\n");
	if (!parse_options(&options, argc - eal_arguments, argv + eal_arguments))
		rte_exit(EXIT_FAILURE, "%s", usage);
	if (signal(SIGINT, on_signal) == SIG_ERR || signal(SIGTERM, on_signal) == SIG_ERR ||
	    signal(SIGUSR1, on_signal) == SIG_ERR)
		rte_exit(EXIT_FAILURE, "cannot handle signals\n");
	router.idle = options.idle;
	router.hz = clock_measure_hz();
	if (!routes_init(&router) || !neighbours_init(&router) || !config_load(&router, options.config) ||
	    !ports_start(&router) || !idle_init(&router) || !counters_save(&router, options.counters))
		rte_exit(EXIT_FAILURE, "cannot start the router\n");

	run(&router, &options);

	bool saved = counters_save(&router, options.counters);

	ports_stop(&router);
	return rte_eal_cleanup() == 0 && saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
