// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {IProofs, Via} from "../../src/IProofs.sol";
import {Proofs} from "../../src/Proofs.sol";
import {releasedRegistry} from "../support/Released.sol";
import {Tree} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";

/// @notice Two members stamp, a hub logs their heads rightly and wrongly, and claimants put proofs together
/// from any stamp, head and anchor. It keeps a model of which claims are true, and never calls `Proofs`.
contract HubActors {
    struct Stamp {
        uint8 member;
        uint64 index;
        uint64 madeAt;
    }

    /// @dev The root of `source`'s tree, logged as `member`'s. They differ in a graft.
    struct Head {
        uint8 member;
        uint8 source;
        uint64 size;
    }

    struct Anchor {
        uint64 size;
        uint64 time;
    }

    /// @dev A call of `boundStampTimeVia`. `time` is 0 if it must be refused.
    struct Claim {
        bytes data;
        uint64 time;
        uint64 stampMadeAt;
    }

    bytes32 private constant HUB_ORIGIN = keccak256("hub");
    IAnchorRegistry private immutable REGISTRY;
    bytes32 private immutable HUB_LOG_ID;
    Tree[2] private _members;
    Tree private _hub;
    bool private _retired;
    Stamp[] private _stamps;
    /// @dev Head `i` is the hub's entry `i + 1`.
    Head[] private _heads;
    Anchor[] private _anchors;
    Claim[] private _claims;

    constructor(IAnchorRegistry registry) {
        REGISTRY = registry;
        HUB_LOG_ID = registry.createLog(HUB_ORIGIN, 0, address(this), address(this));
        _hub.first.push(Entries.leaf(Entries.STATEMENT, HUB_ORIGIN));
        for (uint8 member = 0; member < 2; ++member) {
            _members[member].first.push(Entries.leaf(Entries.STATEMENT, _origin(member)));
            stamp(member, 1);
            logHead(member);
        }
        anchor(12);
        // One true claim and one false, so that no invariant passes for want of claims.
        claim(0, 0, 0);
        claim(0, 1, 0);
    }

    function stamp(uint8 member, uint16 wait) public {
        member %= 2;
        vm.warp(vm.getBlockTimestamp() + wait);
        Stamp memory made = Stamp({member: member, index: _size(_members[member]), madeAt: _now()});
        bytes32 salt = Entries.boundSalt(_origin(member), "nonce");
        _members[member].first.push(Entries.stampLeaf(Entries.BLAKE3, _digest(made), salt));
        _stamps.push(made);
    }

    function logHead(uint8 member) public {
        _log(member % 2, member % 2);
    }

    function graft(uint8 member) external {
        _log(member % 2, 1 - member % 2);
    }

    function anchor(uint16 wait) public {
        vm.warp(vm.getBlockTimestamp() + wait);
        uint64 anchored = _anchors.length == 0 ? 1 : _anchors[_anchors.length - 1].size;
        uint64 size = _size(_hub);
        if (_retired || size == anchored) return;
        REGISTRY.anchor(HUB_LOG_ID, size, _hub.root(size), _hub.consistency(anchored, size));
        _anchors.push(Anchor({size: size, time: _now()}));
    }

    /// @dev Waits for a few anchors, since nothing is anchored after it.
    function retire() external {
        if (_retired || _anchors.length < 4) return;
        REGISTRY.retire(HUB_LOG_ID, 0);
        _retired = true;
    }

    /// @dev The claim is made under the log id of the member that the head names.
    function claim(uint8 stampSeed, uint8 headSeed, uint8 anchorSeed) public {
        Stamp memory made = _stamps[stampSeed % _stamps.length];
        uint64 headIndex = 1 + headSeed % uint64(_heads.length);
        Head memory head = _heads[headIndex - 1];
        Anchor memory over = _anchors[anchorSeed % _anchors.length];
        Inclusion memory inHub = _place(_hub, headIndex, over.size);

        uint64 time = _isTrue(made, head, _heads[inHub.index - 1]) ? over.time : 0;
        _claims.push(Claim({data: _call(made, head, inHub), time: time, stampMadeAt: made.madeAt}));
    }

    function claims() external view returns (Claim[] memory) {
        return _claims;
    }

    function _log(uint8 member, uint8 source) private {
        uint64 size = _size(_members[source]);
        _hub.first.push(Entries.headLeaf(_origin(member), 0, size, _members[source].root(size)));
        _heads.push(Head({member: member, source: source, size: size}));
    }

    function _call(Stamp memory made, Head memory head, Inclusion memory inHub) private view returns (bytes memory) {
        Via memory via = Via({hubLogId: HUB_LOG_ID, origin: _origin(head.member), generation: 0, head: inHub});
        bytes32 logId = keccak256(abi.encode(via.hubLogId, via.origin, via.generation));
        Inclusion memory entry = _place(_members[made.member], made.index, head.size);
        return abi.encodeCall(IProofs.boundStampTimeVia, (logId, Entries.BLAKE3, _digest(made), "nonce", entry, via));
    }

    /// @param logged The head at the place that the claim names. It is not `claimed` if that came after the anchor.
    function _isTrue(Stamp memory made, Head memory claimed, Head memory logged) private pure returns (bool) {
        bool isOwn = claimed.member == made.member && logged.member == made.member && logged.source == made.member;
        return isOwn && claimed.size == logged.size && made.index < logged.size;
    }

    /// @dev For a leaf that came after `size`, the claimant tries the last place that there was.
    function _place(Tree memory tree, uint64 index, uint64 size) private pure returns (Inclusion memory) {
        if (index >= size) index = size - 1;
        return Inclusion({index: index, size: size, path: tree.path(index, size)});
    }

    function _size(Tree storage tree) private view returns (uint64) {
        return uint64(tree.first.length);
    }

    function _now() private view returns (uint64) {
        return uint64(vm.getBlockTimestamp());
    }

    function _origin(uint8 member) private pure returns (bytes32) {
        return keccak256(abi.encode("member", member));
    }

    function _digest(Stamp memory made) private pure returns (bytes32) {
        return keccak256(abi.encode(made.member, made.index));
    }
}

/// @notice After each action, every claim so far is put to `Proofs` again.
/// forge-config: default.invariant.runs = 12
contract ProofsInvariantsTest {
    HubActors private actors;
    Proofs private proofs;

    function setUp() external {
        vm.warp(1_800_000_000);
        actors = new HubActors(releasedRegistry());
        proofs = new Proofs();
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(actors);
    }

    function invariant_aTrueClaimKeepsItsTimeAndAFalseOneGetsNone() external view {
        HubActors.Claim[] memory claims = actors.claims();
        vm.assertGt(claims[0].time, 0);
        vm.assertEq(claims[1].time, 0);
        for (uint256 i = 0; i < claims.length; ++i) {
            (bool accepted, bytes memory answer) = address(proofs).staticcall(claims[i].data);
            vm.assertEq(accepted, claims[i].time != 0);
            if (accepted) vm.assertEq(answer, abi.encode(claims[i].time));
        }
    }

    function invariant_noStampIsDatedBeforeItWasMade() external view {
        HubActors.Claim[] memory claims = actors.claims();
        for (uint256 i = 0; i < claims.length; ++i) {
            (bool accepted, bytes memory answer) = address(proofs).staticcall(claims[i].data);
            if (accepted) vm.assertTrue(abi.decode(answer, (uint64)) >= claims[i].stampMadeAt);
        }
    }
}
