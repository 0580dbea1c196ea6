# shellcheck shell=bash
# What the Debian package and the RPM share: their files, and the notices of the libraries in them.
umask 022

is_debian() {
    [[ -e /etc/debian_version ]]
}

# The time of the last commit, or else the present. It makes a package of later sources an upgrade
# even where the program's version is the same.
revision() {
    local time_s
    time_s=$(git -C "$(dirname "${BASH_SOURCE[0]}")" log -1 --format=%ct 2>/dev/null) || time_s=$(date +%s)
    date -ud "@$time_s" +%Y%m%d%H%M%S
}

# The system's packages that hold the files which a list names.
packages_of() {
    if is_debian; then
        xargs -r realpath <"$1" | xargs -r dpkg-query -S | cut -d: -f1
    else
        xargs -r realpath <"$1" | xargs -r rpm -qf --queryformat '%{NAME}\n'
    fi | sort -u
}

# The files of a package that have its notice and its licence. Debian's notices may leave the
# licence's text to a common file, and an RPM leaves both to another package of the same source.
notices_of() {
    local source
    if is_debian; then
        echo "/usr/share/doc/$1/copyright"
        sed -nE 's|.*(/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]).*|\1|p' \
            "/usr/share/doc/$1/copyright"
    else
        source=$(rpm -q --queryformat '%{SOURCERPM}' "$1")
        rpm -qa --queryformat '%{SOURCERPM} %{NAME}\n' | awk -v source="$source" \
            '$1 == source { print $2 }' | xargs rpm -q --licensefiles | sed -n '/^\//p'
    fi | sort -u
}

# copy_notices BUILD FOLDER: a folder in it for each library that is inside the program.
copy_notices() {
    local packages package notices
    packages=$(packages_of "$1/archives.txt")
    for package in $packages; do
        mapfile -t notices < <(notices_of "$package")
        if ! install -Dm 644 -t "$2/$package" "${notices[@]}"; then
            echo "The notice of $package is not installed here, so its library cannot be passed on." \
                "Install it, or build with CMAKE_FLAGS=-DMETE_STATIC_LIBRARIES=OFF." >&2
            return 1
        fi
    done
}

# stage BUILD ROOT
stage() {
    DESTDIR=$2 cmake --install "$1" --prefix /usr >/dev/null
    install --strip "$1/packaged/mete" "$2/usr/bin/mete"
    gzip -9n "$2"/usr/share/man/man1/*.1
    install -Dm 644 "$(dirname "${BASH_SOURCE[0]}")/NOTICE" "$2/usr/share/doc/mete/libraries/NOTICE"
    copy_notices "$1" "$2/usr/share/doc/mete/libraries"
    # rpmbuild would otherwise ship whatever modes the checkout had.
    chmod -R u+w,go-w,a+rX "$2"
}
