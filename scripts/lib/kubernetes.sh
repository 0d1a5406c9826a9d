# shellcheck shell=bash
# The test of `kubernetes` tasks starts an API server of its own, on the etcd of `export_cluster_programs`.

install_kubernetes() {
  need kube-apiserver conda:kubernetes-server >/dev/null
}

export_kubernetes() {
  local program
  install_kubernetes && program=$(find_program kube-apiserver) && export IRUKA_TEST_KUBE_APISERVER_PROGRAM=$program
}
