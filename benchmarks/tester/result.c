/* Writing an interval, with what is read only then: the ports' drops and the clock's steps. */
#include <arpa/inet.h>
#include <inttypes.h>

#include "trial.h"

static int64_t
unix_ns(void)
{
	return read_clock_ns(CLOCK_REALTIME);
}

/* A clock less the monotonic one. A preempted reading is retaken. */
static int64_t
offset_ns(int64_t (*clock_ns)(void))
{
	int64_t narrowest_ns = INT64_MAX, found_ns = 0;

	for (int i = 0; i < 16; i++) {
		int64_t before_ns = monotonic_ns();
		int64_t stamp_ns = clock_ns();
		int64_t width_ns = monotonic_ns() - before_ns;

		if (width_ns < narrowest_ns) {
			narrowest_ns = width_ns;
			found_ns = stamp_ns - before_ns;
		}
	}
	return found_ns;
}

static const char *
json_bool(bool value)
{
	return value ? "true" : "false";
}

static bool
complain(const struct trial *trial)
{
	perror(trial->config->output ? trial->config->output : "standard output");
	return false;
}

bool
result_open(struct trial *trial)
{
	trial->clock_offset_ns = offset_ns(trial->config->backend->now_ns);
	trial->out = trial->config->output ? fopen(trial->config->output, "w") : stdout;
	return trial->out != NULL || complain(trial);
}

static void
write_opening(const struct stream *stream, FILE *out)
{
	if (stream->mappings == NULL) {
		fputs("{}", out);
		return;
	}
	fprintf(out, "{\"flows_opened\":%" PRIu32, stream->opened);
	if (stream->mappings[0].address != 0 && !stream->wanted->ipv6)
		fprintf(out, ",\"opened_from\":\"%s\"", inet_ntoa((struct in_addr){ htonl(stream->mappings[0].address) }));
	fputc('}', out);
}

static void
write_port(const struct trial *trial, unsigned int port, const struct port_counts *counts, uint64_t drops)
{
	unsigned int silent = 0;
	uint64_t requests = 0;
	bool arp_answered = true;

	fputs("{\"silent_tenants\":[", trial->out);
	for (unsigned int tenant = 0; tenant < trial->config->tenants; tenant++) {
		const struct endpoint *endpoint = &trial->endpoints[tenant * trial->config->port_count + port];

		requests += endpoint->requests;
		arp_answered &= endpoint->resolved;
		if (!(endpoint->resolved && endpoint->resolved6) && trial->config->tenants > 1)
			fprintf(trial->out, "%s%u", silent ? "," : "", tenant + 1);
		silent += !(endpoint->resolved && endpoint->resolved6);
	}
	fprintf(trial->out, "],\"resolved\":%s,\"lacks_ipv6\":%s,\"arp_requests\":%" PRIu64 ",\"dropped\":%" PRIu64
		",\"corrupt\":%" PRIu64 ",\"foreign\":%" PRIu64 ",\"crossed\":%" PRIu64 ",\"sent\":%" PRIu64
		",\"received\":%" PRIu64 "}", json_bool(silent == 0), json_bool(silent > 0 && arp_answered), requests, drops,
		counts->corrupt, counts->foreign, counts->crossed, counts->sent, counts->received);
}

bool
result_write(struct trial *trial, const struct interval *interval, bool last)
{
	const struct config *config = trial->config;
	int64_t clock_offset_ns = offset_ns(config->backend->now_ns), unix_offset_ns = offset_ns(unix_ns);
	uint64_t drops[PORTS_MAX];
	FILE *out = trial->out;

	for (unsigned int i = 0; i < config->port_count; i++)
		if (!config->backend->take_drops(trial->devices[i].port, &drops[i]))
			return false;
	fprintf(out, "{\"backend\":\"%s\",\"clock\":\"%s\",\"measured\":%s,\"last\":%s,\"started_unix_ns\":%" PRId64
		",\"duration_ns\":%" PRId64 ",\"clock_step_ns\":%" PRId64 ",\"ports\":[", config->backend->name,
		config->backend->clock, json_bool(trial->measured), json_bool(last),
		interval->began_ns + unix_offset_ns, interval->ended_ns - interval->began_ns,
		clock_offset_ns - trial->clock_offset_ns);
	trial->clock_offset_ns = clock_offset_ns;
	for (unsigned int i = 0; i < config->port_count; i++) {
		fputs(i ? "," : "", out);
		write_port(trial, i, &interval->ports[i], drops[i]);
	}
	fputs("],\"streams\":[", out);
	for (unsigned int i = 0; i < trial->stream_count; i++) {
		fputs(i ? "," : "", out);
		tally_write(&interval->tallies[i], unix_offset_ns - clock_offset_ns, out);
	}
	fputs("],\"openings\":[", out);
	for (unsigned int i = 0; i < trial->stream_count; i++) {
		fputs(i ? "," : "", out);
		write_opening(&trial->streams[i], out);
	}
	fputs("]}\n", out);
	return (fflush(out) == 0 && !ferror(out)) || complain(trial);
}
