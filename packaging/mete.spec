# make-rpm stages the files, and defines `staged`, `mete_version`, `revision` and `hwloc`.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none

Name: mete
Version: %{mete_version}
Release: %{revision}%{?dist}
Summary: Batch scheduler that shares a machine or a Slurm cluster fairly
# rpmbuild insists on this field.
License: Unspecified
# rpmbuild finds the libraries that are linked. This one is loaded later.
Requires: %{hwloc}()(64bit)
Requires: tzdata
Suggests: bash-completion
Suggests: pmix

%description
mete runs jobs, keeps a bank of service units, says why each job waits, shows
how a cluster is used, and replays its history under a new policy.

%install
cp -a "%{staged}/." "%{buildroot}"

%post
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi

%preun
# Only on removal, not in an upgrade. Running jobs go on, and /var/lib/mete is kept.
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl disable --now mete.service || true
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi

%files
/usr/bin/mete
/usr/lib/systemd/system/mete.service
/usr/libexec/mete
/usr/share/bash-completion/completions/mete
/usr/share/fish/vendor_completions.d/mete.fish
/usr/share/zsh/site-functions/_mete
/usr/share/man/man1/*
/usr/share/mete
# Installations without documentation keep what is marked as a licence.
%dir /usr/share/doc/mete
%license /usr/share/doc/mete/libraries
/usr/share/doc/mete/README.md
/usr/share/doc/mete/docs
/usr/share/doc/mete/examples
