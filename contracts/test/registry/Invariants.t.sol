// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AnchorRegistry} from "../../src/AnchorRegistry.sol";
import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Tree} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";

/// @notice Three accounts act at random, rightly and wrongly, on generations of one log. It keeps a
/// model of what the rules allow, and never looks at whether the registry accepted a call.
contract Actors {
    struct Model {
        bytes32 id;
        address owner;
        address pendingOwner;
        address writer;
        bool retired;
        bytes32 successor;
        uint64[] sizes;
        uint64[] times;
    }

    bytes32 private constant ORIGIN = keccak256("origin");
    IAnchorRegistry public immutable REGISTRY = new AnchorRegistry();
    Model[] private _models;
    Tree private _tree;

    constructor() {
        _tree.first = [Entries.leaf(Entries.STATEMENT, ORIGIN), Entries.stampLeaf(Entries.BLAKE3, "digest", "salt")];
        _create(address(1), address(2));
        _create(address(2), address(2));
        grow(0, 1, 2, 12);
    }

    function grow(uint8 log, uint8 actor, uint8 added, uint16 wait) public {
        Model storage model = _pick(log);
        vm.warp(vm.getBlockTimestamp() + wait);
        uint64 size = _size(model) + added % 16;
        if (_anchor(model, _actor(actor), size, _tree) && size > _size(model)) {
            model.sizes.push(size);
            model.times.push(uint64(vm.getBlockTimestamp()));
        }
    }

    function rewrite(uint8 log, uint64 index, uint8 added) external {
        Model storage model = _pick(log);
        Tree memory fork = _tree;
        (fork.markedIndex, fork.marked) = (index % _size(model), keccak256("rewritten"));
        _anchor(model, model.writer, _size(model) + added, fork);
    }

    function sendJunk(uint8 log, uint64 size, bytes32 root, bytes32[] calldata proof) external {
        Model storage model = _pick(log);
        // The fuzzer reuses hashes that it has seen, so make sure that the root is junk.
        _send(model.writer, abi.encodeCall(IAnchorRegistry.anchor, (model.id, size, sha256(abi.encode(root)), proof)));
    }

    function createAgain(uint8 log, uint8 actor) external {
        uint64 generation = log % uint64(_models.length);
        _send(
            address(this), abi.encodeCall(IAnchorRegistry.createLog, (ORIGIN, generation, _actor(actor), _actor(actor)))
        );
    }

    function setWriter(uint8 log, uint8 actor, uint8 writer) external {
        Model storage model = _pick(log);
        _send(_actor(actor), abi.encodeCall(IAnchorRegistry.setWriter, (model.id, _actor(writer))));
        if (_owns(model, actor)) model.writer = _actor(writer);
    }

    function offer(uint8 log, uint8 actor, uint8 heir) external {
        Model storage model = _pick(log);
        _send(_actor(actor), abi.encodeCall(IAnchorRegistry.transferOwnership, (model.id, _actor(heir))));
        if (_owns(model, actor)) model.pendingOwner = _actor(heir);
    }

    function accept(uint8 log, uint8 actor) external {
        Model storage model = _pick(log);
        _send(_actor(actor), abi.encodeCall(IAnchorRegistry.acceptOwnership, (model.id)));
        if (_actor(actor) == model.pendingOwner) (model.owner, model.pendingOwner) = (_actor(actor), address(0));
    }

    function retire(uint8 log, uint8 actor) external {
        Model storage model = _pick(log);
        bytes32 next = keccak256(abi.encode(block.chainid, REGISTRY, this, ORIGIN, _models.length));
        _send(_actor(actor), abi.encodeCall(IAnchorRegistry.retire, (model.id, next)));
        if (!_owns(model, actor)) return;
        (model.retired, model.successor, model.pendingOwner) = (true, next, address(0));
        _create(model.owner, model.writer);
    }

    function state() external view returns (Model[] memory, Tree memory) {
        return (_models, _tree);
    }

    /// @return allowed Whether the rules let `sender` anchor on this log at all.
    function _anchor(Model storage model, address sender, uint64 size, Tree memory tree)
        private
        returns (bool allowed)
    {
        bytes32[] memory proof = tree.consistency(_size(model), size);
        _send(sender, abi.encodeCall(IAnchorRegistry.anchor, (model.id, size, tree.root(size), proof)));
        return sender == model.writer && !model.retired;
    }

    function _create(address owner, address writer) private {
        bytes32 id = REGISTRY.createLog(ORIGIN, uint64(_models.length), owner, writer);
        Model storage model = _models.push();
        (model.id, model.owner, model.writer) = (id, owner, writer);
    }

    function _send(address sender, bytes memory data) private returns (bool accepted) {
        vm.prank(sender);
        (accepted,) = address(REGISTRY).call(data);
    }

    function _pick(uint8 log) private view returns (Model storage) {
        return _models[log % _models.length];
    }

    function _size(Model storage model) private view returns (uint64) {
        return model.sizes.length == 0 ? 1 : model.sizes[model.sizes.length - 1];
    }

    function _owns(Model storage model, uint8 actor) private view returns (bool) {
        return _actor(actor) == model.owner && !model.retired;
    }

    function _actor(uint8 seed) private pure returns (address) {
        return address(uint160(seed) % 3 + 1);
    }
}

contract InvariantsTest {
    Actors private actors;
    IAnchorRegistry private registry;

    function setUp() external {
        actors = new Actors();
        registry = actors.REGISTRY();
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(actors);
    }

    function invariant_anAnchorNeverChanges() external view {
        (Actors.Model[] memory logs, Tree memory tree) = actors.state();
        for (uint256 i = 0; i < logs.length; ++i) {
            uint64[] memory sizes = logs[i].sizes;
            for (uint256 j = 0; j < sizes.length; ++j) {
                (uint64 time, uint64 previousSize) = registry.anchoredAt(logs[i].id, sizes[j], tree.root(sizes[j]));
                vm.assertEq(time, logs[i].times[j]);
                vm.assertEq(previousSize, j == 0 ? 1 : sizes[j - 1]);
            }
        }
    }

    function invariant_onlyTheWritersExtensionsMoveTheHead() external view {
        (Actors.Model[] memory logs, Tree memory tree) = actors.state();
        for (uint256 i = 0; i < logs.length; ++i) {
            (uint64 size, bytes32 root) = registry.head(logs[i].id);
            vm.assertEq(size, logs[i].sizes.length == 0 ? 1 : logs[i].sizes[logs[i].sizes.length - 1]);
            vm.assertEq(root, tree.root(size));
        }
    }

    function invariant_aReceiptKeepsItsTime() external view {
        (Actors.Model[] memory logs, Tree memory tree) = actors.state();
        vm.assertGt(logs[0].sizes.length, 0);
        for (uint256 i = 0; i < logs.length; ++i) {
            if (logs[i].sizes.length == 0) continue;
            Inclusion memory entry = Inclusion({index: 1, size: logs[i].sizes[0], path: tree.path(1, logs[i].sizes[0])});
            vm.assertEq(registry.stampTime(logs[i].id, Entries.BLAKE3, "digest", "salt", entry), logs[i].times[0]);
        }
    }

    function invariant_rolesChangeOnlyByTheOwnerAndNeverAfterRetirement() external view {
        (Actors.Model[] memory logs,) = actors.state();
        for (uint256 i = 0; i < logs.length; ++i) {
            Actors.Model memory log = logs[i];
            (bool found, bytes memory roles) =
                address(registry).staticcall(abi.encodeCall(IAnchorRegistry.roles, (log.id)));
            vm.assertTrue(found);
            vm.assertEq(roles, abi.encode(log.owner, log.pendingOwner, log.writer, log.retired, log.successor));
        }
    }
}
