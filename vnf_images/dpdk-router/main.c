/* An IPv4 router on DPDK: one thread polls every port. */
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_ethdev.h>
#include <rte_pause.h>

#include "router.h"
#include "sharing.h"

#define TICKS_PER_SECOND 10

static const char usage[] =
	"usage: vcpe-router EAL_OPTION... -- --config FILE --counters FILE [--shared-core]\n"
	"  --config FILE    ports and routes\n"
	"  --counters FILE  written once the router forwards, on SIGUSR1 and at exit\n"
	"  --shared-core    sleep briefly when idle, in place of spinning\n";

struct options {
	const char *config;
	const char *counters;
	bool shared_core;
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
parse_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "counters", required_argument, NULL, 'n' },
		{ "shared-core", no_argument, NULL, 's' },
		{ NULL, 0, NULL, 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
		if (option == 'c')
			options->config = optarg;
		else if (option == 'n')
			options->counters = optarg;
		else if (option == 's')
			options->shared_core = true;
		else
			return false;
	}
	return optind == argc && options->config != NULL && options->counters != NULL;
}

/* Frames leave as soon as their burst is done: nothing waits for a fuller batch. */
static unsigned int
poll_ports(struct router *router)
{
	struct rte_mbuf *frames[BURST];
	unsigned int total = 0;

	for (uint16_t port = 0; port < router->port_count; port++) {
		uint16_t count = rte_eth_rx_burst(port, 0, frames, BURST);

		ether_input(router, port, frames, count);
		ports_flush(router);
		router->ports[port].received += count;
		total += count;
	}
	return total;
}

static void
run(struct router *router, const struct options *options)
{
	uint64_t tick_at = 0;

	while (!stopping) {
		uint64_t now = rte_get_timer_cycles();

		if (unlikely(now >= tick_at)) {
			tick_at = now + rte_get_timer_hz() / TICKS_PER_SECOND;
			arp_tick(router, now);
			icmp_tick(router);
		}
		if (unlikely(counters_wanted)) {
			counters_wanted = 0;
			/* A full disk is no reason to stop forwarding; the cause is in the log. */
			(void)counters_save(router, options->counters);
		}
		if (poll_ports(router) > 0)
			continue;
		if (options->shared_core)
			nap();
		else
			rte_pause();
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
	if (!routes_init(&router) || !arp_init(&router) || !config_load(&router, options.config) ||
	    !ports_start(&router) || !counters_save(&router, options.counters))
		rte_exit(EXIT_FAILURE, "cannot start the router\n");

	if (options.shared_core)
		share_the_core();
	run(&router, &options);

	bool saved = counters_save(&router, options.counters);

	ports_stop(&router);
	return rte_eal_cleanup() == 0 && saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
