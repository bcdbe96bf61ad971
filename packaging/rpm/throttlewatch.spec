# scripts/package fills in the @NAMES@, and passes the staged tree as the macro "stage".

# The bundled libraries are private: the package neither offers nor asks for them.
%global __provides_exclude_from ^/usr/lib/throttlewatch/
%global __requires_exclude ^lib(simdjson|prometheus-cpp)
%global __os_install_post %{nil}
%global _build_id_links none
%global debug_package %{nil}

Name: throttlewatch
Version: @VERSION@
Release: @RELEASE@
Summary: Rate-limit metrics and alerts from API callers' JSON logs
License: Apache-2.0 AND MIT AND BSL-1.0 AND BSD-2-Clause AND BSD-3-Clause
Group: Applications/System
Packager: @MAINTAINER@
Requires(pre): /usr/sbin/useradd

%description
@DESCRIPTION@

%prep

%build

%install
cp -a %{stage}/. %{buildroot}

%pre
getent group throttlewatch >/dev/null || groupadd --system throttlewatch
getent passwd throttlewatch >/dev/null ||
  useradd --system --gid throttlewatch --home-dir /var/lib/throttlewatch --no-create-home \
    --shell /usr/sbin/nologin throttlewatch

%post
if [ "$1" -eq 1 ]; then
  systemctl --no-reload preset throttlewatch.service >/dev/null 2>&1 || :
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" -eq 1 ]; then
    if systemctl --quiet is-enabled throttlewatch.service; then
      systemctl start throttlewatch.service || :
    fi
  else
    systemctl try-restart throttlewatch.service || :
  fi
fi

%preun
# This runs for an upgrade too, with 1, and must then leave the service as it is.
if [ "$1" -eq 0 ]; then
  systemctl disable throttlewatch.service >/dev/null 2>&1 || :
  if [ -d /run/systemd/system ]; then
    systemctl stop throttlewatch.service || :
  fi
fi

%postun
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
fi

%files
%dir /etc/throttlewatch
%config(noreplace) /etc/throttlewatch/throttlewatch.yml
/usr/bin/throttlewatch
/usr/lib/throttlewatch
/usr/lib/systemd/system/throttlewatch.service
/usr/share/throttlewatch
/usr/share/bash-completion/completions/throttlewatch
%doc /usr/share/man/man1/throttlewatch.1.gz
%doc /usr/share/doc/throttlewatch
%license /usr/share/licenses/throttlewatch
%dir /var/log/throttlewatch

%changelog
* @RPM_DATE@ @MAINTAINER@ - @VERSION@-@RELEASE@
- See CHANGELOG.md in the documentation.
