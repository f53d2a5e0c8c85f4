---
__containers_hosts: >-
  {{ groups.containers | map('extract', hostvars) | map('vcpe.lab.pick', __containers_keys) }}
__containers_keys: {name: inventory_hostname, address: lab_address, ssh_address: ansible_host, ssh_port: ansible_port}

# They have no route out, so all that the roles would install goes in beforehand.
__containers_packages: >-
  {{ (lookup('ansible.builtin.file', role_path ~ '/../controller/vars/main.yml') | from_yaml).controller_packages
     + (lookup('ansible.builtin.file', role_path ~ '/../nova_node/vars/main.yml') | from_yaml).nova_node_packages }}
