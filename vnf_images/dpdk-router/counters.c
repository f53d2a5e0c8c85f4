/* The counters as a JSON file, which appears whole or not at all. */
#include <inttypes.h>
#include <limits.h>

#include <rte_ethdev.h>

#include "flows.h"

static const char *const drop_names[] = {
#define X(name) #name,
	DROP_REASONS(X)
#undef X
};

static bool
write_counters(const struct router *router, FILE *out)
{
	uint64_t missed = 0;

	fprintf(out, "{\"ports\":[");
	for (uint16_t id = 0; id < router->port_count; id++) {
		struct rte_eth_stats stats;

		if (rte_eth_stats_get(id, &stats) != 0)
			return false;
		missed += stats.imissed + stats.ierrors + stats.rx_nombuf;
		fprintf(out, "%s{\"received\":%" PRIu64 ",\"sent\":%" PRIu64 "}", id ? "," : "",
			router->ports[id].received, router->ports[id].sent);
	}
	fprintf(out, "],\"forwarded\":%" PRIu64 ",\"echo_replies\":%" PRIu64 ",\"icmp_errors\":%" PRIu64
		",\"flows\":%" PRIu32 ",\"drops\":{\"rx_missed\":%" PRIu64, router->forwarded, router->echo_replies,
		router->icmp_errors, router->flows != NULL ? router->flows->count : 0, missed);
	for (int reason = 0; reason < DROP_REASON_COUNT; reason++)
		fprintf(out, ",\"%s\":%" PRIu64, drop_names[reason], router->drops[reason]);
	fputs("}}\n", out);
	return !ferror(out);
}

bool
counters_save(const struct router *router, const char *path)
{
	char partial[PATH_MAX + sizeof(".partial")];

	snprintf(partial, sizeof(partial), "%s.partial", path);

	FILE *out = fopen(partial, "w");

	if (out != NULL) {
		bool written = write_counters(router, out);

		if (fclose(out) == 0 && written && rename(partial, path) == 0)
			return true;
	}
	perror(path);
	return false;
}
