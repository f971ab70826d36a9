//! What kind of place an address leads to. No I/O.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Public,
    /// A company's or a home's network, and every other range that the internet does not route.
    Private,
    /// Where clouds hand out a machine's credentials.
    LinkLocal,
    /// This machine. To connect to `0.0.0.0` is to connect to it, too.
    Loopback,
}

const fn v4(a: u8, b: u8, c: u8, length: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), length)
}

const fn v6(a: u16, b: u16, length: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), length)
}

/// From IANA's registry of special-purpose addresses. The last is multicast, the reserved block and broadcast.
const PRIVATE_V4: [Ipv4Net; 11] = [
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
];

const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Within the global block: protocol assignments with Teredo, 6to4, and the two for documentation.
const PRIVATE_V6: [Ipv6Net; 4] = [v6(0x2001, 0, 23), v6(0x2002, 0, 16), v6(0x2001, 0xdb8, 32), v6(0x3fff, 0, 20)];
/// A gateway turns these into the IPv4 address in their last four bytes.
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

/// Azure's, Alibaba's and AWS's services for a machine's own use that lie outside the link-local ranges.
const CLOUD_SERVICES: [IpAddr; 3] = [
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
];

/// The address that a connection to `address` really reaches.
pub fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) if NAT64.contains(&address) => Ipv4Addr::from_bits(address.to_bits() as u32).into(),
        other => other.to_canonical(),
    }
}

impl Scope {
    /// `own` are the addresses of this machine's interfaces. A public one is as private as the services behind it.
    pub fn of(address: IpAddr, own: &[IpAddr]) -> Self {
        match unwrapped(address) {
            address if address.is_loopback() || address.is_unspecified() => Self::Loopback,
            IpAddr::V4(address) if address.octets()[0] == 0 => Self::Loopback,
            address if CLOUD_SERVICES.contains(&address) => Self::LinkLocal,
            IpAddr::V4(address) if address.is_link_local() => Self::LinkLocal,
            IpAddr::V6(address) if address.is_unicast_link_local() => Self::LinkLocal,
            address if own.contains(&address) => Self::Private,
            IpAddr::V4(address) if PRIVATE_V4.iter().any(|range| range.contains(&address)) => Self::Private,
            IpAddr::V6(address) if !GLOBAL_V6.contains(&address) => Self::Private,
            IpAddr::V6(address) if PRIVATE_V6.iter().any(|range| range.contains(&address)) => Self::Private,
            _ => Self::Public,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_an_address_has_its_scope() {
        let own = ["93.184.216.9".parse().unwrap()];
        let rows = [
            (Scope::Public, "93.184.216.34 172.32.0.1 100.128.0.1 223.255.255.1 2606:4700::1 ::ffff:93.184.216.34"),
            (Scope::Public, "64:ff9b::5db8:d822"),
            (Scope::Private, "10.0.0.1 172.31.255.255 192.168.1.1 100.64.0.1 198.19.0.1 224.0.0.1 255.255.255.255"),
            (Scope::Private, "fd12::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::1 2001::1 ::10.0.0.1"),
            (Scope::Private, "93.184.216.9 ::ffff:93.184.216.9"),
            (Scope::LinkLocal, "169.254.169.254 fe80::1 ::ffff:169.254.169.254 168.63.129.16 fd00:ec2::254"),
            (Scope::Loopback, "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 :: ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1"),
        ];
        for (scope, addresses) in rows {
            for address in addresses.split(' ') {
                assert_eq!(Scope::of(address.parse().unwrap(), &own), scope, "{address}");
            }
        }
    }
}
