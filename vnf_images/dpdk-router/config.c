/*
 * The configuration file, one statement a line:
 *
 *   port ADDRESS/LENGTH               for each DPDK port, in their order
 *   route NETWORK/LENGTH via GATEWAY  after the port that reaches the gateway
 */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "router.h"

#define WORDS_MAX 5

static uint32_t
mask_of(uint8_t length)
{
	return length ? UINT32_MAX << (32 - length) : 0;
}

static bool
parse_address(const char *text, uint32_t *address)
{
	struct in_addr parsed;

	if (inet_pton(AF_INET, text, &parsed) != 1)
		return false;
	*address = ntohl(parsed.s_addr);
	return true;
}

static bool
parse_prefix(char *text, uint32_t *address, uint8_t *length)
{
	char *end;

	if (!parse_address(strsep(&text, "/"), address) || text == NULL)
		return false;

	unsigned long parsed = strtoul(text, &end, 10);

	*length = (uint8_t)parsed;
	return end != text && *end == '\0' && parsed <= 32;
}

static const char *
add_port(struct router *router, char *prefix)
{
	uint32_t address;
	uint8_t length;

	if (!parse_prefix(prefix, &address, &length))
		return "expected an address such as 198.18.0.2/24";
	if (router->port_count == PORTS_MAX)
		return "too many ports";

	uint16_t id = router->port_count++;

	router->ports[id].address = address;
	router->special_endings[address % ENDINGS] = true;
	router->special_endings[(address | ~mask_of(length)) % ENDINGS] = true;
	router->ports[id].mask = mask_of(length);
	return route_add(router, address & mask_of(length), length, (struct next_hop){ .port = id });
}

static const char *
add_route(struct router *router, char *prefix, const char *via)
{
	uint32_t network, gateway;
	uint8_t length;

	if (!parse_prefix(prefix, &network, &length) || !parse_address(via, &gateway))
		return "expected a route such as 198.18.2.0/24 via 198.18.1.2";
	if (network & ~mask_of(length))
		return "the network has bits set beyond its length";
	for (uint16_t id = 0; id < router->port_count; id++)
		if (is_on_link(&router->ports[id], gateway))
			return route_add(router, network, length, (struct next_hop){ gateway, id });
	return "the gateway is on no port's network";
}

/* Returns why the line was refused, or NULL. */
static const char *
parse_line(struct router *router, char *line)
{
	char *words[WORDS_MAX], *rest;
	unsigned int count = 0;

	line[strcspn(line, "#")] = '\0';
	while (count < WORDS_MAX && (words[count] = strtok_r(count ? NULL : line, " \t\r\n", &rest)))
		count++;
	if (count == 0)
		return NULL;
	if (count == 2 && strcmp(words[0], "port") == 0)
		return add_port(router, words[1]);
	if (count == 4 && strcmp(words[0], "route") == 0 && strcmp(words[2], "via") == 0)
		return add_route(router, words[1], words[3]);
	return "expected \"port ADDRESS/LENGTH\" or \"route NETWORK/LENGTH via GATEWAY\"";
}

bool
config_load(struct router *router, const char *path)
{
	FILE *file = fopen(path, "r");
	const char *problem = NULL;
	unsigned int number = 0;
	char *line = NULL;
	size_t size = 0;

	if (file == NULL) {
		perror(path);
		return false;
	}
	while (problem == NULL && getline(&line, &size, file) >= 0) {
		number++;
		problem = parse_line(router, line);
	}
	if (problem == NULL && ferror(file))
		problem = "cannot read the file";
	if (problem == NULL && router->port_count == 0)
		problem = "no port is configured";
	if (problem != NULL)
		fprintf(stderr, "%s:%u: %s\n", path, number, problem);
	free(line);
	fclose(file);
	return problem == NULL;
}
