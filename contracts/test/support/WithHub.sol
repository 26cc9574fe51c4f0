// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Direct, IProofs, Via} from "../../src/IProofs.sol";
import {Prover, Tree} from "./Tree.sol";
import {vm} from "./Vm.sol";
import {WithLog} from "./WithLog.sol";

/// @notice The log of `WithLog`, with a bound stamp at `BOUND_INDEX`, and a hub that has no anchor yet.
/// The hub holds the log's head of size `MEMBER_SIZE` at `HEAD_INDEX`.
abstract contract WithHub is WithLog {
    bytes32 internal constant HUB_ORIGIN = keccak256("hub");
    bytes32 internal constant NONCE = keccak256("nonce");
    uint64 internal constant BOUND_INDEX = 3;
    uint64 internal constant MEMBER_SIZE = 7;
    uint64 internal constant HEAD_INDEX = 1;

    bytes32 internal hubLogId;
    bytes32 internal memberLogId;
    Tree internal hub;

    function setUp() public virtual override {
        super.setUp();
        tree.first[BOUND_INDEX] = Entries.stampLeaf(Entries.BLAKE3, DIGEST, keccak256(abi.encode(ORIGIN, NONCE)));
        hubLogId = registry.createLog(HUB_ORIGIN, 0, OWNER, WRITER);
        memberLogId = idOf(hubLogId, ORIGIN, 0);
        hub = Prover.distinct(8);
        hub.first[0] = Entries.leaf(Entries.STATEMENT, HUB_ORIGIN);
        logHead(HEAD_INDEX, MEMBER_SIZE);
    }

    /// @notice Puts the log's head of this `size` in the hub.
    function logHead(uint64 index, uint64 size) internal {
        hub.first[index] = Entries.headLeaf(ORIGIN, 0, size, tree.root(size));
    }

    function anchorHubTo(uint64 size) internal {
        (uint64 headSize,) = registry.head(hubLogId);
        vm.prank(WRITER);
        registry.anchor(hubLogId, size, hub.root(size), hub.consistency(headSize, size));
    }

    function directParts() internal view returns (Direct memory) {
        return Direct({creator: address(this), origin: ORIGIN, generation: 0});
    }

    /// @notice The way through the head at `index`, in the hub's tree of this `size`.
    function through(uint64 index, uint64 size) internal view returns (Via memory) {
        Inclusion memory head = Inclusion({index: index, size: size, path: hub.path(index, size)});
        return Via({hubLogId: hubLogId, origin: ORIGIN, generation: 0, head: head});
    }

    function idOf(bytes32 hubId, bytes32 origin, uint64 generation) internal pure returns (bytes32) {
        return keccak256(abi.encode(hubId, origin, generation));
    }

    function expectWrongLog() internal {
        vm.expectPartialRevert(IProofs.WrongLog.selector);
    }

    function expectNotAStamp(uint8 kind) internal {
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotAStamp.selector, kind));
    }
}
